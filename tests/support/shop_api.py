"""The OpenAPI document of a made-up shop, with the awkward parts that real ones have."""

SHOP = """\
openapi: 3.0.3
info: {title: Sample Shop API, version: 2027-01-08}
servers:
  - url: https://{region}.shop.example/v2/
    variables: {region: {default: eu}}
security: [{key: []}]
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List orders
      description: Newest **first**. See <a href="/x">paging</a>.
      tags: [Orders]
      parameters:
        - {name: status, in: query, schema: {type: array, items: {enum: [open, paid]}}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - name: page[size]
          in: query
          schema: {type: integer, default: 20, minimum: 0, exclusiveMinimum: true}
        - {name: country, in: query, schema: {type: string, enum: [NO, SE, 1]}}
        - {name: filter, in: query, style: deepObject, schema: {type: object}}
        - {name: X-Shop-Key, in: header, required: true, schema: {type: string}}
        - {name: theme, in: cookie, schema: {type: string}}
      responses:
        200: {content: {application/xml: {}, application/json: {}}}
    post:
      operationId: orders.create
      summary: Place an order
      tags: [Orders]
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Order"
                - {required: [note], properties: {note: {type: string, nullable: true}}}
  /orders/{order-id}/cancel:
    parameters:
      - $ref: "#/components/parameters/Order"
    post:
      summary: Cancel an order
      parameters: [{name: X-Reason, in: header, schema: {type: string}}]
  /orders/{order-id}/refunds:
    post:
      operationId: refund
      summary: Refund an order
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              required: [amount]
              properties: {amount: {type: number}, order_id: {type: string}, type: {type: object}}
  /tags:
    put:
      requestBody:
        content:
          application/merge-patch+json: {schema: {type: array, items: {type: string}}}
  /photos:
    post:
      summary: Add a photo
      requestBody:
        content:
          multipart/form-data: {schema: {properties: {file: {type: string, format: binary}}}}
  /ledger:
    post: {requestBody: {content: {application/xml: {}}}}
    get: {parameters: [$ref: "common.yaml#/Year"]}
components:
  securitySchemes:
    key: {type: apiKey, in: header, name: x-shop-key}
  parameters:
    Order: {name: order-id, in: path, description: Its number., schema: {type: string}}
  schemas:
    Order:
      required: [id, customerName]
      properties:
        id: {type: string, readOnly: true}
        customerName: {type: string}
        lines: {type: array, items: {$ref: "#/components/schemas/Line"}}
    Line:
      required: [sku]
      properties:
        sku: {type: string}
        parts: {type: array, items: {$ref: "#/components/schemas/Line"}}
"""
